"""Measurements that are no grid of detectors and attacks. Each module has `run(context)`, which gives its figures."""

STUDIES = (
    *("harm", "markup", "learning", "deployed-models", "false-alarms", "cross-validation"),
    *("speed", "detection-speed", "gpu", "throughput"),
    *("normalising", "normalising-speed", "single-words", "chinese-disguises"),
    *("memory", "memory-transformer"),
    *("attack-suite", "attack-speed", "hardening"),
    *("white-box", "triggers", "adversarial-training", "reading", "three-layers"),
)
