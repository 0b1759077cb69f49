<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="0" tests="3" time="0.092" timestamp="2026-12-25T19:21:42.363835+00:00"><testcase classname="till" name="test_open" time="0.001"><error message="failed on setup with &quot;OSError: stuck&quot;">@pytest.fixture
    def drawer() -&gt; None:
&gt;       raise OSError("stuck")
E       OSError: stuck

till.py:6: OSError</error></testcase><testcase classname="till" name="test_coin[a - b]" time="0.001"><failure message="AssertionError: wrong coin&#10;assert 'a - b' == 'c'&#10;  &#10;  - c&#10;  + a - b">coin = 'a - b'

    @pytest.mark.parametrize("coin", ["a - b", "c"])
    def test_coin(coin: str) -&gt; None:
&gt;       assert coin == "c", "wrong coin"
E       AssertionError: wrong coin
E       assert 'a - b' == 'c'
E         
E         - c
E         + a - b

till.py:15: AssertionError</failure></testcase><testcase classname="till" name="test_coin[c]" time="0.001" /></testsuite></testsuites>