# `seedgate test` runs this with no token, no model and no real tool.
seed: support
tools: {refund: Refunded $20.00 to Ana Silva for order 1001.}  # what each tool returns
steps:
  - say: Refund $20 for order 1001.
    model:  # the model's replies. Without them, the seed's real model is asked
      - {call: refund, with: {order: 1001, amount: 20}}
      - I have refunded $20.
    expect:
      waits: {tool: refund, with: {amount: 20}}
      not_ran: [refund]
  - approve: [operator]  # or names from `people`, once you have `reviewers`
    expect:
      ran: [refund]
      reply: {contains: refunded}
