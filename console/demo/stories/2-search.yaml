branch: fast-search
files: [shop/search/query.py, shop/search/api.py, shop/catalog/models.py]
tests:
  module: tests.test_search
  passing: [test_it_ranks_titles_first, test_it_hides_drafts, test_an_empty_query_lists_nothing]
  flawed: test_it_ignores_accents
  message: "assert [] == ['Crème brûlée torch']"
  trace: |
    >       assert titles(search("creme")) == ["Crème brûlée torch"]
    E       assert [] == ['Crème brûlée torch']
    tests/test_search.py:41: AssertionError
steps:
  - by: ci
    to: backend
    alert: {type: latency.high, title: Search takes over 2 s at p95, severity: warning, fingerprint: search-latency}
  - {by: lead, to: backend, kind: goal, say: "Bring product search under **200 ms** at p95, with the same results and no new service."}
  - {by: backend, takes_on: Faster search, paths: [shop/search/**], to: tester, kind: goal, say: "Record today's results for the 200 commonest searches, so that we can prove nothing changes."}
  - {by: lead, to: frontend, kind: goal, say: "Stop the search box from calling the API on every key."}
  - by: backend
    tool: shell
    input: {command: psql -f explain_search.sql}
    to: lead
    kind: proposal
    say: |
      Every search scans all 410,000 products. I propose a trigram index:

      ```sql
      CREATE INDEX CONCURRENTLY product_title_trgm
          ON product USING gin (title gin_trgm_ops);
      ```
  - {by: frontend, to: backend, kind: question, say: "Is it safe to abort a search in flight, or does it keep a connection busy?"}
  - {by: lead, to: backend, kind: decision, say: "Agreed. Try it on staging first."}
  - {by: backend, to: frontend, kind: answer, say: "Abort freely. The query is cancelled with the request."}
  - {by: tester, tool: write_file, input: {path: tests/data/searches.json}, to: backend, kind: report, say: "The baseline is saved. 31 of the 200 searches have accents or Hangul, such as `crème` and `찻잔`."}
  - {by: backend, tool: edit_file, input: {path: shop/search/query.py}}
  - {by: ci, to: backend, failing: true}
  - by: tester
    tries: {to: lead, kind: blocker, say: "The new search loses accented titles. Hold the release."}
    to: backend
    kind: blocker
    say: I cannot reach lead directly, so this is for you. `creme` no longer finds *Crème brûlée torch*.
  - {by: ci, to: backend, findings: 9}
  - by: backend
    tool: edit_file
    input: {path: shop/search/query.py}
    to: tester
    kind: instruction
    say: |
      Good catch. Both sides are folded now; compare with the baseline again.

      ```python
      def search(text: str) -> QuerySet[Product]:
          return Product.live.filter(folded_title__contains=fold(text))
      ```
  - by: frontend
    tool: edit_file
    input: {path: web/search/useSearch.ts}
    to: backend
    say: |
      Expect about a fifth of the calls from now on:

      ```ts
      const query = useDebounced(text, 250);
      ```
  - by: tester
    tool: shell
    input: {command: pytest tests/test_search.py -q}
    to: backend
    kind: done
    say: |
      All 200 searches match the baseline.

      | | Before | After |
      |---|---|---|
      | p50 | 840 ms | 21 ms |
      | p95 | 2,310 ms | 88 ms |
  - {by: ci, to: backend, failing: false}
  - {by: docs, tool: edit_file, input: {path: guide/search.md}, to: lead, kind: report, say: "The guide now says that search ignores accents."}
  - {by: ci, to: backend, findings: 0}
  - by: ci
    to: backend
    alert: {type: latency.high, title: Search takes over 2 s at p95, status: resolved, fingerprint: search-latency}
  - {by: backend, work: finish, to: lead, kind: done, say: "Search is at 88 ms p95 on staging, with identical results."}
