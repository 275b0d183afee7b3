"""Training the guide: teacher, distil, export."""

import skinseg_cli  # noqa: F401 (it turns off onnxruntime's telemetry)
