# Writes the flagged rows of a Parquet file.
#
#   python -m apache_beam.yaml.main --runner FnApiRunner --yaml_pipeline_file flagged.yaml \
#     --jinja_variables '{"input": "reviews.parquet", "detector": "guard", "out": "flagged.parquet"}'
pipeline:
  type: chain
  transforms:
    - type: ReadFromParquet
      config:
        path: "{{ input }}"
    - type: DetectAdversarial
      config:
        detector: "{{ detector }}"
        trust: {{ trust | default(false) }}
    - type: Filter
      config:
        language: python
        keep: fgws_flag
    - type: WriteToParquet
      config:
        path: "{{ out }}"

providers:
  - include: providers.yaml
