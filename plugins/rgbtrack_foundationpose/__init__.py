"""NVIDIA's FoundationPose networks as a pose engine, through onnxruntime."""
