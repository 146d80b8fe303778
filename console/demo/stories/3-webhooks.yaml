branch: webhook-retries
files: [shop/webhooks/delivery.py, shop/webhooks/signing.py, shop/webhooks/api.py]
tests:
  module: tests.test_webhooks
  passing: [test_it_signs_the_raw_body, test_it_gives_up_after_a_day, test_a_410_unsubscribes]
  flawed: test_a_retry_keeps_its_event_id
  message: "assert 'evt_9c1' == 'evt_4b7'"
  trace: |
    >       assert second.event_id == first.event_id
    E       assert 'evt_9c1' == 'evt_4b7'
    tests/test_webhooks.py:73: AssertionError
steps:
  - by: lead
    to: backend
    kind: goal
    say: |
      Make order webhooks survive a merchant's outage. From a support ticket:

      > Our server was down for ten minutes and we never heard of six orders.
  - {by: backend, tool: read_file, input: {path: shop/webhooks/delivery.py}, takes_on: Webhook retries, paths: [shop/webhooks/**], to: tester, kind: goal, say: "Build a flaky receiver: timeouts, `500`s, and one that accepts and then hangs up."}
  - {by: lead, to: frontend, kind: goal, say: "Show merchants their failed deliveries, with a button to send one again."}
  - {by: frontend, to: backend, kind: request, say: "Could you list attempts per delivery? Time, status and duration would do."}
  - by: backend
    tries: {to: lead, kind: decision, say: "We are moving webhooks to a message broker."}
    to: lead
    kind: proposal
    say: |
      That is your decision, so here are the options:

      1. **A retry table.** Nothing new to run, and enough for our volume.
      2. **A message broker.** Scales further, but is one more service.
  - {by: lead, to: backend, kind: decision, say: "The table. Back off for up to a day, then tell the merchant."}
  - {by: backend, tool: edit_file, input: {path: shop/webhooks/delivery.py}, to: frontend, kind: answer, say: "`GET /webhooks/deliveries/{id}/attempts` has all three, newest first."}
  - {by: ci, to: backend, failing: true}
  - by: tester
    tool: shell
    input: {command: pytest tests/test_webhooks.py -q}
    to: backend
    kind: report
    say: |
      Each retry gets a **new** event id, so a merchant would ship the order twice:

      ```text
      12:00:00  evt_4b7  timeout
      12:00:30  evt_9c1  200 OK
      ```
  - {by: ci, to: backend, findings: 6}
  - {by: backend, tool: edit_file, input: {path: shop/webhooks/delivery.py}, to: tester, kind: instruction, say: "The id is now made once, with the event. Try the receiver that hangs up."}
  - {by: docs, to: backend, kind: question, say: "May I promise merchants that events arrive in order?"}
  - {by: backend, to: docs, kind: answer, say: "No. Promise *at least once*, and tell them to ignore an id that they have seen."}
  - {by: lead, to: backend, kind: question, say: "What happens to the six orders from the ticket?"}
  - {by: tester, tool: shell, input: {command: pytest tests/test_webhooks.py -q}, to: backend, kind: done, say: "1,000 events through the flaky receiver: all arrived, and every repeat kept its id."}
  - {by: ci, to: backend, failing: false}
  - {by: backend, to: lead, kind: answer, say: "They are in the event log, so the first run of the retry job sends them."}
  - {by: frontend, tool: edit_file, input: {path: web/settings/Deliveries.tsx}, to: lead, kind: done, say: "The deliveries page is up, with **Send again** on each failure."}
  - {by: ci, to: backend, findings: 0}
  - {by: backend, work: finish, to: lead, kind: done, say: "Webhooks now retry for a day, and keep their id."}
  - {by: lead, to: "@subordinates", say: "That closes this release. We are scripts, so our three stories now start again."}
