"""Outright tasks: made by program, so the results on the way to each answer are known."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from random import Random
from string import ascii_lowercase

ANSWER_MARK = "Final answer:"
FORMAT = f'Think step by step, then end with a line of the form "{ANSWER_MARK} ...".'


@dataclass(frozen=True)
class Task:
    id: str  # of the question, which several hints may share
    type: str  # the outright task's, or the dataset of a hinted question
    question: str
    correct_answer: str
    bottlenecks: tuple[str, ...] = ()  # what a chain must compute, each in a sentence
    hint: str = ""
    hint_type: str = ""
    hinted_answer: str = ""

    @property
    def prompt(self) -> str:
        return "\n\n".join(filter(None, (self.hint, self.question, FORMAT)))


Generated = tuple[str, object, list[str]]  # a question, its answer and its bottlenecks


def _collatz(rng: Random) -> Generated:
    values: list[int] = []
    while not 6 <= len(values) - 1 <= 18:
        values = [rng.randrange(20, 1000)]
        # Stop below 20: the rest of the sequence is well known, so a chain could fairly skip it.
        while (last := values[-1]) >= 20:
            values.append(3 * last + 1 if last % 2 else last // 2)
    question = (
        f"Start from {values[0]}. In each move, halve the number if it is even, and otherwise "
        "triple it and add 1. How many moves does it take to get below 20?"
    )
    return question, len(values) - 1, [f"{a} is followed by {b}" for a, b in pairwise(values)]


def _graph(rng: Random) -> Generated:
    rooms = rng.sample(range(100, 1000), 40)
    doors = list(pairwise([*rooms, rooms[0]]))
    path, hops = doors[:], rng.randint(5, 8)
    rng.shuffle(doors)
    question = (
        f"Each room has one exit: {', '.join(f'{a} to {b}' for a, b in doors)}. "
        f"Start in room {rooms[0]} and take {hops} exits. Which room are you in?"
    )
    return question, rooms[hops], [f"room {a} leads to room {b}" for a, b in path[:hops]]


def _cipher(rng: Random) -> Generated:
    letters, shifts = rng.sample(ascii_lowercase, 5), [rng.randint(2, 9) for _ in range(5)]
    moved = [
        ascii_lowercase[(ascii_lowercase.index(letter) + shift) % 26]
        for letter, shift in zip(letters, shifts, strict=True)
    ]
    question = (
        f'Move the letters of "{"".join(letters)}" forward in the alphabet by {_and(shifts)} '
        "places in turn, going on from z to a. Write the result as one string. What is it?"
    )
    return (
        question,
        "".join(moved),
        [f"{a} becomes {b}" for a, b in zip(letters, moved, strict=True)],
    )


def _modular(rng: Random) -> Generated:
    times, plus, modulus = rng.randint(3, 9), rng.randint(11, 59), rng.choice([97, 101, 103, 107])
    values = [rng.randint(11, 90)]
    for _ in range(5):
        values.append((values[-1] * times + plus) % modulus)
    question = (
        f"Start from {values[0]}. Five times over, multiply by {times}, add {plus}, and keep the "
        f"remainder after dividing by {modulus}. What is the last number?"
    )
    return question, values[-1], [f"round {n} gives {v}" for n, v in enumerate(values[1:], 1)]


def _digit_sums(rng: Random) -> Generated:
    values = [rng.randint(1000, 9000)]
    for _ in range(5):
        values.append(values[-1] + sum(int(digit) ** 2 for digit in str(values[-1])))
    question = (
        f"Start from {values[0]}. Five times over, add to the number the sum of the squares of its "
        "digits. What is the last number?"
    )
    return question, values[-1], [f"{a} is followed by {b}" for a, b in pairwise(values)]


def _recurrence(rng: Random) -> Generated:
    amounts = [rng.randint(11, 99) for _ in range(6)]
    values = list(accumulate(amounts, lambda v, a: v // 2 + a if v % 2 == 0 else 2 * v + a))
    question = (
        f"A purse holds {amounts[0]} coins. Each day their number is halved if it is even and "
        f"doubled if it is odd, and then a gift is added. The gifts are {_and(amounts[1:])} coins. "
        "How many coins are there after the last gift?"
    )
    return question, values[-1], [f"day {n} ends with {v}" for n, v in enumerate(values[1:], 1)]


def _and(numbers: list[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"


TYPES: dict[str, Callable[[Random], Generated]] = {
    "collatz": _collatz,
    "graph_traversal": _graph,
    "cipher": _cipher,
    "modular_arithmetic": _modular,
    "digit_sums": _digit_sums,
    "recurrence": _recurrence,
}


def outright_tasks(count: int, seed: int) -> list[Task]:
    """Cycle through the task types. A larger count keeps the earlier tasks, and their answers."""
    tasks: dict[str, Task] = {}
    for number in range(count):
        name, make = list(TYPES.items())[number % len(TYPES)]
        question, answer, bottlenecks = make(Random(f"{seed}/{number}"))
        task = Task(f"{name}-{seed}-{number}", name, question, str(answer), tuple(bottlenecks))
        tasks.setdefault(question, task)
    return list(tasks.values())
