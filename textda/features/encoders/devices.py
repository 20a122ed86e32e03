"""Where an encoder runs."""

from textda.errors import TextdaError, missing_extra

AUTO, CPU = "auto", "cpu"


def check_device(device: object) -> None:
    """Refuse a device that torch does not find. Only a device other than `auto` and `cpu` needs torch."""
    if device in (AUTO, CPU):
        return
    try:
        import torch
    except ImportError as error:
        raise missing_extra(f"The device {device!r}", "encoders") from error
    try:
        torch.zeros(1, device=str(device)).cpu()
    except Exception as error:  # each backend has errors of its own, an AssertionError among them
        cause = str(error).strip().partition("\n")[0][:150]
        raise TextdaError(
            f"torch cannot use the device {device!r} here ({cause}). Give cpu, or auto for a GPU if there is one."
        ) from error
