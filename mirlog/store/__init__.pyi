from .database import Database as Database
from .update import Changes as Changes
