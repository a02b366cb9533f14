"""Each class and function that a pickle of any release can name is found at that address."""

import pickle

from pins import FORMAT_1


def test_every_pickled_name_is_found():
    for address in FORMAT_1.with_name("pickled_names.txt").read_text().split():
        module, name = address.split(":")
        assert callable(pickle.loads(f"cthorndike.{module}\n{name}\n.".encode())), address
