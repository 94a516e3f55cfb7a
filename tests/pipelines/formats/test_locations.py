from apostil.pipelines.formats.locations import Locations


def test_schedules_that_end_a_table_of_contents_open_no_schedule():
    texts = [
        "1.\tFees\t3",
        "SCHEDULE 1: PRICES",
        "This agreement is made today.",
        "Schedule 1: Prices",
        "Ten each.",
    ]
    locations = Locations()
    found = [locations.next(text, 0, None) for text in texts]
    assert found == ["paragraph 1", "paragraph 2", "paragraph 3", "Schedule 1", "Schedule 1, paragraph 2"]
