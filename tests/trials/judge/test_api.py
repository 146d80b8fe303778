from trials.selectors.judgments import EXPLORATORY


def test_the_api_explores_and_registers(team):
    team.send("lead", "backend", "info", "Hello")
    report = team.post("viewer", "/judge", {"periods": 5}).json()
    assert report["conditions"][0]["repeats"][0]["verdict"]["reasons"] == [EXPLORATORY]
    assert team.post("lead", "/judge", {}).status_code == 403
    assert "'periods'" in team.post("viewer", "/judge", {"perods": 5}).json()["detail"]

    new = {"name": "Customs", "period": "1d", "criteria": {"sharing": {"at_least": 0.9}}}
    assert team.post("viewer", "/judgments", new).status_code == 403
    first, second = (team.post("operator", "/judgments", new).json() for _ in range(2))
    assert team.get("viewer", "/judgments").json() == {"judgments": [second, first]}
    judged = team.get("viewer", f"/judgments/{second['id']}").json()
    assert (judged["outcome"], judged["judgment"]["replaces"]) == ("withheld", first["id"])
    assert judged["criteria"]["sharing"] == {"at_least": 0.9}
    assert team.get("viewer", "/judgments/1").status_code == 404
