"""Every constant of the supervisor. None depends on the plant's units."""

# Times, in preview horizons
FADE = 2  # v fades in over this time, and stays out for as long after an alarm
MEMORY = 20  # of the means and peaks that v is judged by
RECOVERY = 200  # for an input's trust to return, and for a found limit to widen by a factor of e
LOCKOUT = 8  # the first lock-out
LAG = 0.25  # the longest harmless lag: of a filtered velocity, or of an actuator behind its command
CYCLE = 20  # in seconds: the memory of the peaks, for a v that anticipates

# The filter
SIZE = 6  # vᵀΣv is at most this many energy bounds
SLEW = 9  # a change in v, squared, is at most this many times its recent mean
ROOM = 0.8  # of a limit; half as much of a rate limit, or of an unstable mode's recoverable region
APPROACH = 3  # times its own rate: how fast v may bring an unstable mode to that bound

# The monitor
NEGLIGIBLE = 0.1  # a share this small is left out of account
TRACE = 0.005  # and one this small cannot be told from a sensor's imperfection
EVIDENT = 1.5  # a ratio this large is not put down to chance
SURPRISE = 4  # nor is an event of this many standard deviations
DEMANDED = 0.2  # of its own cost must v save; with a right model it saves all
DEFICIT = 5  # horizons of plain feedback's cost that v may lose before it is locked out
BACKOFF = 3  # each lock-out is this many times longer than the last
CUT = 0.3  # of an input's trust is taken at an alarm

# The search for limits that were not declared
WINDOW = 60  # steps that it looks back over
ORDER = 3  # lags of the linear model that a limit must improve on
CANDIDATES = 10  # limits of each kind that it tries
GAIN = 3  # an actuator's gain is within this factor of the model's
EVIDENCE = 12  # the log-likelihood ratio at which a limit is believed, or is widened

# Anti-windup
SOFTER = 15  # times R: the cost of effort under which anti-windup brings a swing back
