<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="3" skipped="1" tests="7" time="0.126" timestamp="2026-12-25T19:21:41.825486+00:00"><testcase classname="test_cart.Cart" name="test_good" time="0.001" /><testcase classname="test_cart.Cart" name="test_raises" time="0.001"><failure message="KeyError: 'no price'">self = &lt;test_cart.Cart testMethod=test_raises&gt;

    def test_raises(self) -&gt; None:
&gt;       raise KeyError("no price")
E       KeyError: 'no price'

test_cart.py:17: KeyError</failure></testcase><testcase classname="test_cart.Cart" name="test_skipped" time="0.001"><skipped type="pytest.skip" message="later">/shop/test_cart.py:8: later</skipped></testcase><testcase classname="test_cart.Cart" name="test_sum" time="0.001"><failure message="AssertionError: 1 != 2 : wrong sum">self = &lt;test_cart.Cart testMethod=test_sum&gt;

    def test_sum(self) -&gt; None:
        """Adds up."""
&gt;       self.assertEqual(1, 2, "wrong sum")
E       AssertionError: 1 != 2 : wrong sum

test_cart.py:14: AssertionError</failure></testcase><testcase classname="till" name="test_open" time="0.001"><error message="failed on setup with &quot;OSError: stuck&quot;">@pytest.fixture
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