from wayshift.router.summary import Summary


def test_the_values_line_up_beside_the_long_labels_of_a_demand():
    summary = Summary("repair", "done", trips=10.0, total_delay=3.0)
    lines = str(summary).splitlines()
    columns = {len(line) - len(line.partition(":")[2].lstrip()) for line in lines}
    assert len(columns) == 1
