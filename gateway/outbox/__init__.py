"""The one way out. Replies, streams, cards and alerts are rows, and a courier makes each chat show its rows."""
