from . import check as check
from . import cluster as cluster
from . import database as database
from . import job as job
from . import learn as learn
from . import mine as mine
from . import patterns as patterns
from . import readers as readers
from . import rules as rules
from . import traces as traces

__version__: str
