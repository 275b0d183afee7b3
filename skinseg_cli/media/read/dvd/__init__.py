"""DVDs as people rip them: a VIDEO_TS folder or an ISO.

FFmpeg's own DVD demuxer is missing from PyAV, and ends a title at its first pause, so the disc's tables are read here.
"""
