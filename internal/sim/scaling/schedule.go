package scaling

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Schedules name time zones, and the machine may have none.

	"github.com/robfig/cron/v3"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// schedule returns the first run after a time, or the zero time when there is none.
type schedule func(after time.Time) time.Time

var (
	scheduleForm = regexp.MustCompile(`^(at|rate|cron)\((.*)\)$`)
	rateForm     = regexp.MustCompile(`^([1-9]\d{0,4}) (minute|hour|day)s?$`)
	yearsForm    = regexp.MustCompile(`^(\d{4})(?:-(\d{4}))?$`)
	// weekdayNumber leaves out a number that is a step.
	weekdayNumber = regexp.MustCompile(`(^|[,-])\d+`)
)

func badSchedule() error {
	return invalid("Schedule expressions must have the following syntax: " +
		"rate(<number> <minutes|hours|days>), cron(<minutes hours day-of-month month day-of-week year>) or at(yyyy-MM-ddTHH:mm:ss)")
}

// parseSchedule reads an at, rate or cron expression. A rate is assumed to count from origin.
func parseSchedule(expression, zoneName string, origin time.Time) (schedule, error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil || zone == time.Local {
		return nil, invalid("The time zone '%s' is not valid", zoneName)
	}
	match := scheduleForm.FindStringSubmatch(expression)
	switch {
	case match == nil:
		return nil, badSchedule()
	case match[1] == "at":
		return parseAt(match[2], zone)
	case match[1] == "rate":
		return parseRate(match[2], origin)
	}
	return parseCron(strings.Fields(match[2]), zone)
}

func parseAt(text string, zone *time.Location) (schedule, error) {
	at, err := time.ParseInLocation("2006-01-02T15:04:05", text, zone)
	if err != nil {
		return nil, badSchedule()
	}
	return func(after time.Time) time.Time {
		if at.After(after) {
			return at
		}
		return time.Time{}
	}, nil
}

func parseRate(text string, origin time.Time) (schedule, error) {
	match := rateForm.FindStringSubmatch(text)
	if match == nil {
		return nil, badSchedule()
	}
	count, _ := strconv.Atoi(match[1]) // The pattern lets only digits through.
	period := time.Duration(count) * map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}[match[2]]
	return func(after time.Time) time.Time {
		if origin.After(after) {
			return origin
		}
		return after.Add(period - after.Sub(origin)%period)
	}, nil
}

// parseCron reads AWS's six fields. They differ from those of Unix in the year, and in counting Sunday as 1.
func parseCron(fields []string, zone *time.Location) (schedule, error) {
	if len(fields) != 6 {
		return nil, badSchedule()
	}
	day, weekday := strings.ToUpper(fields[2]), strings.ToUpper(fields[4])
	if strings.ContainsAny(day, "LW") || strings.ContainsAny(weekday, "L#") {
		return nil, cloud.NotModelled("L, W and # in a cron expression")
	}
	weekday = weekdayNumber.ReplaceAllStringFunc(weekday, func(match string) string {
		digits := strings.TrimLeft(match, ",-")
		n, _ := strconv.Atoi(digits) // A number too large to read is out of range either way.
		return strings.TrimSuffix(match, digits) + strconv.Itoa(n-1)
	})
	unix, err := cron.ParseStandard("TZ=UTC " + strings.Join([]string{fields[0], fields[1], day, fields[3], weekday}, " "))
	spec, isSpec := unix.(*cron.SpecSchedule)
	years, validYears := parseYears(fields[5])
	namesBothDays := strings.Trim(day, "*?") != "" && strings.Trim(weekday, "*?") != ""
	if err != nil || !isSpec || !validYears || namesBothDays {
		return nil, badSchedule()
	}
	spec.Location = zone
	return func(after time.Time) time.Time { return nextInYears(spec, years, after) }, nil
}

type yearRange struct{ first, last int }

// parseYears returns the ranges in order of their first year.
func parseYears(field string) ([]yearRange, bool) {
	if field == "*" {
		return []yearRange{{1970, math.MaxInt}}, true
	}
	var ranges []yearRange
	for part := range strings.SplitSeq(field, ",") {
		match := yearsForm.FindStringSubmatch(part)
		if match == nil {
			return nil, false
		}
		first, _ := strconv.Atoi(match[1])
		last, _ := strconv.Atoi(match[2]) // Zero when there is no range.
		ranges = append(ranges, yearRange{first, max(first, last)})
	}
	slices.SortFunc(ranges, func(a, b yearRange) int { return a.first - b.first })
	return ranges, true
}

func nextInYears(spec *cron.SpecSchedule, years []yearRange, after time.Time) time.Time {
	for _, r := range years {
		from := time.Date(r.first, time.January, 1, 0, 0, -1, 0, spec.Location)
		if after.After(from) {
			from = after
		}
		if next := spec.Next(from); !next.IsZero() && next.In(spec.Location).Year() <= r.last {
			return next
		}
	}
	return time.Time{}
}
