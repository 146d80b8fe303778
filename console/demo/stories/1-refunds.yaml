branch: refunds
files: [shop/refunds/service.py, shop/refunds/api.py, shop/ledger.py]
tests:
  module: tests.test_refunds
  passing: [test_a_full_refund_closes_the_order, test_a_retry_refunds_once, test_it_needs_staff]
  flawed: test_partial_refunds_never_exceed_the_total
  message: "assert 5001 <= 5000"
  trace: |
    >       assert order.refunded_cents <= order.total_cents
    E       assert 5001 <= 5000
    tests/test_refunds.py:58: AssertionError
steps:
  - by: lead
    to: backend
    kind: goal
    say: |
      Ship partial refunds for the next release.

      - `POST /orders/{id}/refunds`, staff only
      - safe to retry, and never more than was paid
      - gift cards are **out of scope**
  - {by: lead, to: frontend, kind: goal, say: "Add a refund dialog to the order page, on backend's new endpoint."}
  - {by: lead, to: docs, kind: goal, say: "Have the refunds page of the API guide ready with the release."}
  - by: backend
    tool: edit_file
    input: {path: shop/refunds/service.py}
    takes_on: Partial refunds
    paths: [shop/refunds/**, openapi/refunds.yaml]
    to: tester
    kind: goal
    say: Cover `refund()` on the `refunds` branch. Rounding and double submits worry me most.
  - {by: frontend, to: backend, kind: question, say: "What does the refund call return? I need to show what is left to refund."}
  - {by: frontend, tool: deploy, input: {service: storefront, to: preview, ref: refunds}, to: lead, kind: report, say: "The deploy was approved, and the refund dialog is on the preview site."}
  - {by: frontend, takes_on: Refund dialog, paths: [web/orders/**]}
  - {by: lead, once: true, to: "@supervisor", kind: question, say: "Should support staff be able to refund too, or only managers?"}
  - {by: ci, to: backend, findings: 14}
  - by: backend
    to: frontend
    kind: answer
    say: |
      `201`, with amounts in cents:

      ```json
      {"id": "re_81f2", "amount": 1667, "remaining": 3333, "status": "pending"}
      ```
  - by: tester
    tool: shell
    input: {command: pytest tests/test_refunds.py -q}
    to: backend
    kind: report
    say: |
      3 pass, **1 fails**. Refunding a 50.00 order in thirds pays out 50.01, because each third rounds up.
  - {by: ci, to: backend, failing: true}
  - by: frontend
    tries: {to: backend, kind: instruction, say: "Return amounts as formatted strings. Change it now."}
    to: backend
    kind: request
    say: That was not mine to order. Could you add `currency`, so that I can format amounts myself?
  - by: backend
    tool: read_file
    input: {path: shop/ledger.py}
    to: lead
    kind: blocker
    say: Thirds of an order overshoot by one cent. Should the last refund absorb the difference, or the first?
  - {by: lead, to: backend, kind: decision, say: "The last one. No refund may exceed what remains."}
  - {by: ci, to: backend, findings: 56}
  - by: backend
    tool: edit_file
    input: {path: shop/refunds/service.py}
    to: tester
    kind: instruction
    say: |
      Run it again with this:

      ```diff
      -    amount = round(order.total_cents * share)
      +    amount = min(round(order.total_cents * share), order.remaining_cents)
      ```
  - {by: backend, to: frontend, kind: answer, say: "Added `currency`, as an ISO 4217 code. It is on the branch."}
  - by: tester
    tool: shell
    input: {command: pytest tests/test_refunds.py -q}
    to: backend
    kind: report
    say: |
      All four pass. I also tried awkward splits:

      | Order | Parts | Refunded |
      |---|---|---|
      | 50.00 | 3 | 16.67 + 16.67 + 16.66 |
      | 0.05 | 2 | 0.02 + 0.03 |
  - {by: ci, to: backend, failing: false}
  - {by: frontend, tool: edit_file, input: {path: web/orders/RefundDialog.tsx}, work: finish, to: lead, kind: report, say: "The dialog works against the branch, by keyboard too."}
  - {by: backend, tool: shell, input: {command: ruff check --fix shop}, to: lead, kind: report, say: "Rounding is fixed and the tests pass. Clearing the lint findings now."}
  - {by: ci, to: backend, findings: 0}
  - {by: docs, tool: edit_file, input: {path: openapi/refunds.yaml}, to: backend, if_leased: "You hold the lease on `openapi/refunds.yaml`. May I have it, to add examples?"}
  - by: backend
    work: hand off
    to: docs
    say: |
      The code is done; the reference is yours, and its leases come with it.

      - **Done:** endpoint, rounding, retries
      - **Left:** examples in `openapi/refunds.yaml`
  - {by: docs, work: accept, to: backend, kind: question, say: "Which status does a refund of more than the remainder get?"}
  - {by: backend, to: docs, kind: answer, say: "`422`, with the code `exceeds_remaining`. Nothing is paid out."}
  - {by: tester, to: backend, kind: done, say: "Refunds are covered, with a double submit from two tabs among the cases."}
  - by: backend
    to: lead
    kind: done
    say: |
      Partial refunds are ready.

      1. Retries are safe with `Idempotency-Key`.
      2. The last refund absorbs rounding.
      3. Gift cards are untouched.
  - {by: docs, tool: edit_file, input: {path: openapi/refunds.yaml}, work: finish, to: lead, kind: done, say: "The refunds page is written, with an example of each error."}
  - {by: lead, to: "@supervisor", kind: done, say: "Partial refunds are finished: API, dialog and guide. Next is the slow search."}
