"""The one way out. Replies, streams, cards and alerts are rows, and a delivery worker makes each chat show its rows."""
