team: demo
about: "Scripted demo: these agents follow a script, and no model runs. Sideways is yours."
members:
  visitor:  {type: human, role: admin, about: You.}
  scripted-operator:
    {type: human, about: "Scripted. Starts the sample run and study, so that nothing is sent in your name."}
  lead:     {type: agent, supervisor: visitor, about: Scripted. Plans the shop's releases.}
  backend:  {type: agent, supervisor: lead, about: Scripted. Builds the shop's API.}
  frontend: {type: agent, supervisor: lead, about: Scripted. Builds the storefront.}
  docs:     {type: agent, supervisor: lead, about: Scripted. Keeps the API guide.}
  tester:   {type: agent, supervisor: backend, about: Scripted. Writes and runs the API's tests.}
  ci:       {type: system, about: Scripted. Uploads test and lint reports.}
approvals:
  rules:
    - {tool: deploy, why: Deploys change what customers see}
budgets:  # the scripts report made-up usage
  team: {money: 40, per: day}
  each_agent: {tokens: 5000000, per: day}
