"""Each lesson's time on one core, and the spread of its figures over seeds.

python -m benchmarks.lessons
"""

import time
from statistics import median

from justright.lessons.catalogue import run_lesson
from justright.spec.jobs import LessonJob
from justright.spec.lessons import describe_lessons

SEEDS = 20


def timed(name, seed=0, **parameters):
    began = time.process_time()
    result = run_lesson(LessonJob(lesson={"type": name, **parameters}, seed=seed))
    return time.process_time() - began, result.figures


def main():
    for lesson in describe_lessons():
        largest = {name: schema["maximum"] for name, schema in lesson.parameters.items()}
        seconds, figures = zip(*(timed(lesson.name, seed) for seed in range(SEEDS)), strict=True)
        longest, _ = timed(lesson.name, **largest)
        print(f"{lesson.name}: {median(seconds):.1f} s, and {longest:.1f} s at the largest")
        for name in figures[0]:
            values = [each[name] for each in figures]
            print(f"  {name}: {min(values):.3g} to {max(values):.3g}, median {median(values):.3g}")


if __name__ == "__main__":
    main()
