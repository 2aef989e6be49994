"""Transcription on this machine, with the `voice` extra. This runs as a child process."""

import io

import av
import numpy as np
from faster_whisper import WhisperModel
from numpy.typing import NDArray

from gateway.core.child_process import Unreadable, serve

RATE = 16_000
MOST_MINUTES = 10
CONTAINERS = "ogg,mov,mp3,wav,matroska,flac,aac"  # FFmpeg also reads playlists, which name other files and hosts


def transcribe(data: bytes, model: str) -> bytes:
    """With no data, it only fetches and loads the model."""
    whisper = WhisperModel(model, device="cpu", compute_type="int8")
    if not data:
        return b""
    segments, _ = whisper.transcribe(_samples(data), vad_filter=True)  # or Whisper makes up words for silence
    return "".join(segment.text for segment in segments).encode()


def _samples(data: bytes) -> NDArray[np.float32]:
    """The length is counted while decoding, since a small file can hold days of audio and claim otherwise."""
    resampler, samples = av.AudioResampler("flt", "mono", RATE), bytearray()
    try:
        with av.open(io.BytesIO(data), options={"format_whitelist": CONTAINERS}) as container:
            for frame in container.decode(audio=0):
                samples += b"".join(piece.to_ndarray().tobytes() for piece in resampler.resample(frame))
                if len(samples) > MOST_MINUTES * 60 * RATE * np.float32().nbytes:
                    raise Unreadable(f"it is longer than {MOST_MINUTES} minutes")
    except (av.FFmpegError, IndexError, ValueError):
        raise Unreadable("the audio is damaged") from None
    return np.frombuffer(samples, np.float32)


if __name__ == "__main__":
    serve(transcribe, memory=None)
