"""Python 2, as Jython has it."""
import re
import threading

from java.util import ArrayList, Collections, Comparator


def primes():
    # type: () -> object
    found = []
    for n in xrange(2, 2000):
        if all(n % p for p in found):
            found.append(n)
            yield n


class Registry(type):
    names = []

    def __init__(cls, name, bases, members):
        Registry.names.append(name)


class Shape(object):
    __metaclass__ = Registry


class Square(Shape):
    def __getattr__(self, name):
        return name.upper()


class ByLength(Comparator):
    def compare(self, a, b):
        return cmp((len(a), a), (len(b), b))


print(sum(primes()), 3 ** 100, Registry.names, Square().side)
words = ArrayList(re.findall(r"[a-z]+", "the quick brown fox, 2 lazy dogs"))
Collections.sort(words, ByLength())
print(words)
sums = {}
workers = [threading.Thread(target=lambda n=n: sums.update({n: sum(range(n * 1000))})) for n in range(4)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
print(sorted(sums.items()))
endless = lambda: endless()
try:
    endless()
except RuntimeError:
    print("too deep")
