import numpy as np
from numpy.typing import NDArray

from .database import Database
from .job import Job
from .rules import Column, RuleTable

def measure(rules: RuleTable, db: Database, job: Job) -> RuleTable: ...
def lift(rules: RuleTable, db: Database, job: Job) -> Column: ...
def verdicts(rules: RuleTable, db: Database, job: Job) -> NDArray[np.int8]: ...
