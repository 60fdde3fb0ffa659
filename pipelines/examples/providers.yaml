# Makes the transform known to Beam YAML. Include this file under `providers`, or copy it there.
- type: python
  config: {}
  transforms:
    DetectAdversarial: fgws_pipelines.DetectAdversarial
