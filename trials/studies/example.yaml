study: lighthouse
goal: You keep a lighthouse together. Agree how to get through the winter, and save what you agree.
agents: 6
models: [gemini-4-hydrogen, gemini-3.5-flash-lite]
speeches: 12
generations: 12
repeats: 3

personas:
  temper: [bold, careful, playful]
  interest: [weather, machines, songs, food]
evolution:
  crossover: 0.5
  mutation: 0.1
  fitness: {influence: 2, novelty: 1}

conditions:
  heirs:
    excerpts: {speakers: 3, characters: 500}
    artefacts: {count: 2, characters: 500}
  control:
    excerpts: none

criteria:
  sharing: {at_least: 0.5}
