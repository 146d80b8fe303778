run:
  label: "Scripted sample: the release announcement"
  goal: >-
    Agree the announcement of partial refunds, for merchants, in under 60 words.
    (A scripted sample: no model runs.)
  pattern: roundtable
  agents: 3
  model: scripted:roundtable
  seed: 1
speeches:
  - say: |
      Merchants care about one thing here: they no longer have to cancel a whole order. A first try:

      > You can now refund part of an order. Choose an amount, and we do the rest.
    working_on: The draft
  - say: >-
      "We do the rest" promises too much, since gift cards are not covered. Support will hear about
      that on the first day unless we say so.
    working_on: Checking the claims
  - say: Agreed. It should also say where the button is. Most readers will stop after one sentence.
    note: The announcement must say that gift cards are not covered, and where the button is.
    working_on: Reading it as a merchant
  - say: |
      Second try:

      > You can now refund part of an order: open it and choose **Refund**. Refund as often as you
      > need, up to what was paid. Gift cards are not covered yet.
    working_on: The draft
  - say: Each claim matches what shipped. Drop "yet", though, because nobody has planned gift cards.
    working_on: Checking the claims
  - say: With that word gone it is clear and well under the limit. I have saved it.
    note: >-
      You can now refund part of an order: open it and choose Refund. Refund as often as you need,
      up to what was paid. Gift cards are not covered.
    end: true
  - {say: That is the text. Nothing more from me., end: true}
  - {say: Checked once more against the API guide. Done., end: true}
