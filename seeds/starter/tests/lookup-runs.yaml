# Looking up an order needs nobody's approval.
seed: support
real: [lookup_order]  # it only reads, so the function in tools.py may run
steps:
  - say: Look up order 1002.
    model:
      - {call: lookup_order, with: {order: 1002}}
      - Order 1002 is in transit.
    expect:
      ran: [{tool: lookup_order, with: {order: 1002}}]
      reply: {contains: in transit}
