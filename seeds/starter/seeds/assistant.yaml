name: Ada
description: A general assistant, with a world clock and a to-do list.
instructions: |-
  You are Ada, a helpful assistant. Be brief.
  When asked for the time in a city, call time_in. When asked to add a task, call add_todo.
tools: [time_in, add_todo]
rules:
  - {tool: add_todo, tier: 2}  # runs at once, and the reviewers see it afterwards
suggestions:
  - What time is it in Tokyo?
  - Add "book the team lunch" to my to-do list.
