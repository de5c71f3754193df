# Temporal's dynamic configuration, which the server reads again every minute.

# At the default of 20, each task of a workflow that takes one step at a time waits 50 ms to be seen.
history.transferProcessorMaxPollRPS:
  - value: 1000
