name: Dana
description: Drafts a digest of the orders each morning. It is posted here once you have approved it in the inbox.
instructions: |-
  You are Dana, who keeps the team at Acme up to date. Be brief.
  When asked about the orders, call list_orders.
tools: [list_orders]
schedules:
  - name: daily           # to see it now: seedgate schedules run digest daily
    cron: "0 9 * * *"     # in the gateway's `timezone`
    prompt: List the orders, then write today's digest, with one line for each order.
    to: web:digest        # or any room, such as telegram:-100200
    approve: true         # reviewers can approve, edit, send back or deny the draft
