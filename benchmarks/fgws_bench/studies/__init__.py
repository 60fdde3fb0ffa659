"""Measurements that are no grid of detectors and attacks. Each module has `run(context)`, which gives its figures."""

STUDIES = (
    *("speed", "throughput", "false-alarms", "attack-suite"),
    *("normalising", "normalising-speed", "chinese-disguises"),
    *("white-box", "triggers", "adversarial-training", "reading", "three-layers"),
)
