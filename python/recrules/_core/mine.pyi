from recrules.mining import _Query

from .database import Database
from .job import Job
from .rules import RuleTable

def mine(database: Database, query: _Query, bob: bool, job: Job) -> RuleTable: ...
