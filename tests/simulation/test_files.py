import numpy as np
import pytest

import regretless as rl
from regretless.simulation.files import read_tests


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (path := tmp_path / "arms.csv").write_text(text)
        return rl.read_environment(path, **options)

    return read


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("arm,impressions,clicks\na,10,1\nb,20,5\n", {}),
        ("Spring test\n\nConversions;Page;Visitors\n1;a;10\n5;b;20\n6;Total;30\n", {}),
        ("test,variant,trials,successes\nx,a,1,1\ny,a,10,1\ny,b,20,5\n", {"test": "y"}),
        ("who,n,k\na,10,1\nb,20,5\n", {"trials": "n", "successes": "k"}),
    ],
)
def test_counts_are_found(read, text, options):
    world = read(text, **options)
    assert (world.arms, world.means.tolist()) == (("a", "b"), [0.1, 0.25])


def test_ids_name_the_arms_but_rates_do_not(read):
    assert read("ad,impressions,clicks\n2,10,1\n1,20,5\n").arms == ("2", "1")
    assert read("rate,impressions,clicks\n0.1,10,1\n0.25,20,5\n").arms == ("0", "1")
    assert read("impressions,clicks\n10,1\n20,5\n").arms == ("0", "1")


def test_a_table_says_how_it_read_each_feature(read):
    table = read("city,zip,a,b\nx,10,1,0\ny,20,0,1\n", features=["city", "zip"])
    assert "city (2 categories), zip (a quantity)" in table.remarks[-1]
    with pytest.raises(ValueError, match="Scale features"):
        read("size,a,b\n1e200,1,0\n2,0,1\n", features=["size"])


def test_ratings_are_ordered_by_name_not_position(read):
    assert read("arm,3 stars,1 star,2 stars\na,3,1,0\nb,0,1,1\n").means.tolist() == [0.75, 0.25]
    assert read("arm,yes,no\na,3,1\nb,0,1\n", ratings=["no", "yes"]).means.tolist() == [0.75, 0]


def test_a_table_says_whether_it_holds_rewards_or_losses(read):
    text = "id,topic,a,b\n1,x,1,0\n2,y,1,0\n3,x,1,1\n"
    rewards, losses = read(text), read(text, losses=True)
    assert rewards.arms == losses.arms == ("a", "b")
    assert rewards.start(3).losses.tolist() == [[0, 1], [0, 1], [0, 0]]
    assert losses.start(3).losses.tolist() == [[1, 0], [1, 0], [1, 1]]
    assert "rewards" in rewards.remarks[0] and "losses" in losses.remarks[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm,impressions,clicks\na,10,11\nb,5,1\n", "row 2.*11 clicks out of 10"),
        ("arm,impressions,clicks\na,10,1\nb,0,0\n", "row 3.*0 clicks out of 0"),
        ("arm,impressions,clicks\na,10,0.1\nb,5,1\n", "not a count"),
        ("arm,impressions,clicks\na,10,\nb,5,1\n", "missing at row 2"),
        ("arm,impressions,clicks\na,10,1\na,5,1\n", "again at row 3"),
        ("arm,impressions,clicks\na,10,1\nb,5\nc,5,1\n", "3"),
        ("test,arm,impressions,clicks\nx,a,10,1\ny,a,5,1\n", "2 tests. Which one"),
        ("a,b\n0.5,0.2\n1.5,0.1\n", "1.5 at row 3, column 'a'.*--reward-range"),
        ("arm,rate\na,0.1\nb,0.2\n", "--means"),
    ],
)
def test_bad_files_are_explained_by_place(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_public_data_gives_the_known_figures(data):
    headlines = rl.read_environment(data / "upworthy" / "one_test.csv")
    expected = [0.010680, 0.006255, 0.007900, 0.018158, 0.026151]
    np.testing.assert_allclose(headlines.means, expected, atol=5e-7)
    tests = read_tests(data / "upworthy" / "counts.csv").values()
    assert (len(tests), sum(test.traffic for test in tests)) == (2437, 40_777_825)
    captions = rl.read_environment(data / "caption_contest" / "contest_651.csv")
    assert captions.arms[captions.means.argmax()] == "5504"
    assert 1 + 2 * captions.means.max() == pytest.approx(1.771552)
    routing = rl.read_environment(data / "routing" / "mmlu_correct.csv", shuffle=True)
    assert (1 - routing.start(14_042).losses).sum(axis=0).tolist() == [9560, 11_315]
