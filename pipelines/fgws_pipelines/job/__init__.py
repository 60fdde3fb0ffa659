"""The batch job behind `fgws beam`.

Each input file is cut into chunks, each chunk is scored into a shard, and both wait in a staging folder. The
launcher publishes the shards only when their rows add up to those of the chunks. So nothing depends on what a
runner does with outputs, retries or metrics.
"""
