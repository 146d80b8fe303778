team: shop
mode: observe
about: A shop
retention: 90d
members:
  owner: {type: human, role: admin}
  lead: {type: agent, supervisor: owner, collaborators: [owner]}
  web: {type: agent, supervisor: lead}
  qa: {type: agent, peers: [web]}
rules: {peer: {deny: [proposal]}}
limits: {messages_per_minute: 60, overdue_after: 90s}
approvals: {rules: [{tool: Bash, input: {command: git push}, paths: [deploy/**]}]}
budgets: {team: {money: 2.5, per: day}, agents: {lead: {tokens: 500}}}
loops: {repeats: off}
alerts:
  rules:
    - {match: {type: lint, labels: {a: b}}, operator: {every: 1h, or_count: 9}}
  owners: [{match: {path: web}, agent: web}]
  quiet_hours: {start: "22:00", end: "07:00", timezone: Europe/Berlin}
