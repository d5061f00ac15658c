"""The page that `compare` leaves in its folder, in Chromium."""

import wayshift as ws


def test_a_study_page_has_the_tables_and_curves_and_keeps_names_as_text(visit, tmp_path):
    name = "</title><img src=x onerror=alert(1)>"
    study = {"maps": [{"source": "random", "size": [6, 5]}], "changes": [{"close": 1}], "seeds": 3}
    methods = ["init", "w-copy"]
    result = ws.compare(study, tmp_path / "out", name=name, methods=methods, steps=2_000, workers=1)
    page = visit((tmp_path / "out" / "report.html").read_text("utf-8"), width=360)

    def shown():
        return [row.split("\t") for row in page.locator("#overview-1 tbody tr").all_inner_texts()]

    assert page.inner_text("h1") == name
    assert page.inner_text(".figures b") == "None"  # three seeds can show no difference
    assert page.inner_text(".verdict") in str(result)
    filled = [column for column in result.overview[:, 2:] if (column != "").any()]
    assert shown() == [list(row) for row in zip(*filled, strict=True)]
    assert page.locator("#tests-1 tbody tr").count() == len(result.tests)
    assert "w-copy" in page.text_content("figure svg")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.click("#overview-1 th:last-child")
    regrets = [float(row[-1].replace(",", "")) for row in shown() if row[-1]]
    assert len(regrets) > 1 and regrets == sorted(regrets, reverse=True)
