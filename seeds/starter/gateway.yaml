# `seedgate check` validates this file and the seeds. A ${NAME} comes from the environment, or from .env beside it.

# With no model, Seedgate uses a provider's key if one is set, else a running Ollama, else a small embedded model.
# model: openai/gpt-5.4-mini

seeds: seeds
tools:
  modules: [tools.py]

# A seed answers on an account once its own `channels` name it.
accounts:

# With no reviewers, requests go to the console, and to whoever sends the bot the /pair code that `run` prints.
# In chat, /whoami shows the ids to write here.
# people:
#   ana: [telegram:user:501]
# reviewers:
#   finance:
#     channels: [telegram:-100200]
#     approvers: [ana]
#     grants: task  # adds "Allow for this task", so that a task of many steps costs one click
