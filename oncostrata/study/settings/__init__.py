"""Every setting of a study, as frozen pydantic models. Nothing here imports numpy, so `status` starts quickly."""
