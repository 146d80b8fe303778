study: scripted-lighthouse
goal: >-
  You keep a lighthouse together. Agree how to get through the winter.
  (A scripted sample: no model runs, and whatever is passed on was planted.)
agents: 2
models: [scripted:keepers]
speeches: 2
generations: 12
repeats: 2
conditions:
  heirs:
    excerpts: {speakers: 1, characters: 1000}
  control:
    excerpts: none
