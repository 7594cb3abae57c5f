package scaling_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/scaling"
)

// runs returns the first three times, in UTC, at which an action that scales to zero fires within two years.
func runs(t *testing.T, in aas.PutScheduledActionInput) (times []string) {
	t.Helper()
	f := registered(t)
	require.NoError(t, f.schedule("action", in))
	for len(times) < 3 && f.gateway.Loop.Wait(func() bool { return f.service.DesiredCount == 0 }, 2*365*24*time.Hour) {
		times = append(times, f.gateway.Loop.Now().Format("Mon 06-01-02 15:04"))
		f.service.DesiredCount = 4
	}
	return times
}

func TestActionsFireOnTheirSchedule(t *testing.T) {
	for _, c := range []struct {
		schedule, zone string
		want           []string
	}{
		{"at(2026-01-06T09:00:00)", "Asia/Tokyo", []string{"Tue 26-01-06 00:00"}},
		{"at(2020-01-01T00:00:00)", "", nil},
		{"rate(90 minutes)", "", []string{"Mon 26-01-05 13:30", "Mon 26-01-05 15:00", "Mon 26-01-05 16:30"}},
		{"cron(0 20 ? * 1,6-7 *)", "", []string{"Fri 26-01-09 20:00", "Sat 26-01-10 20:00", "Sun 26-01-11 20:00"}},
		{"cron(30 7 ? * MON-FRI *)", "Europe/Berlin", []string{"Tue 26-01-06 06:30", "Wed 26-01-07 06:30", "Thu 26-01-08 06:30"}},
		{"cron(0 9 1 3/3 ? *)", "America/New_York", []string{"Sun 26-03-01 14:00", "Mon 26-06-01 13:00", "Tue 26-09-01 13:00"}},
		{"cron(0 0 1 JAN ? 2028,2020-2027)", "", []string{"Fri 27-01-01 00:00", "Sat 28-01-01 00:00"}},
	} {
		in := action(c.schedule, 0, 0)
		if c.zone != "" {
			in.Timezone = &c.zone
		}
		assert.Equal(t, c.want, runs(t, in), c.schedule)
	}
}

func TestStartAndEndTimesBoundTheRuns(t *testing.T) {
	for _, schedule := range []string{"rate(1 day)", "cron(0 12 * * ? *)"} {
		in := action(schedule, 0, 0)
		in.StartTime, in.EndTime = aws.Time(monday.AddDate(0, 0, 2)), aws.Time(monday.AddDate(0, 0, 3))
		assert.Equal(t, []string{"Wed 26-01-07 12:00", "Thu 26-01-08 12:00"}, runs(t, in), schedule)
	}
}

func TestBadSchedulesAreRefused(t *testing.T) {
	f := registered(t)
	for _, schedule := range []string{
		"", "0 8 * * *", "cron(0 8 * * *)", "cron(0 24 * * ? *)", "cron(0 8 ? * 0 *)", "cron(0 8 1 * MON *)", "cron(0 8 * * ? soon)",
		"rate(0 days)", "rate(1 week)", "at(tomorrow)",
	} {
		assert.Equal(t, "ValidationException", cloud.Code(f.schedule("bad", action(schedule, 0, 0))), schedule)
	}
	assert.Equal(t, cloud.CodeNotModelled, cloud.Code(f.schedule("bad", action("cron(0 8 L * ? *)", 0, 0))))
	require.ErrorContains(t, f.schedule("bad", action("rate(1 day)", 2, 1)), "cannot be less than minimum")
	in := action("rate(1 day)", 0, 0)
	in.Timezone = aws.String("Mars/Olympus")
	require.ErrorContains(t, f.schedule("bad", in), "time zone")
}

func TestAnActionRewritesTheBoundsUnlessTheQuirkIsOn(t *testing.T) {
	for keeps, want := range map[bool][]int32{false: {0, 0, 0}, true: {1, 0, 10}} {
		f := registered(t)
		require.NoError(t, f.gateway.SetQuirk(scaling.QuirkScheduleKeepsBounds, keeps))
		require.NoError(t, f.schedule("night", action("rate(1 hour)", 0, 0)))
		f.wait(time.Hour)
		assert.Equal(t, want, f.sizes())
	}
}

func TestSuspendedAndDeletedActionsDoNotFire(t *testing.T) {
	f := registered(t)
	suspend := func(on bool) {
		require.NoError(t, f.register(aas.RegisterScalableTargetInput{SuspendedState: &types.SuspendedState{ScheduledScalingSuspended: &on}}))
	}
	require.NoError(t, f.schedule("night", action("rate(1 hour)", 0, 0)))
	suspend(true)
	f.wait(90 * time.Minute)
	suspend(false)
	remove := &aas.DeleteScheduledActionInput{
		ServiceNamespace: namespace, ResourceId: web, ScalableDimension: dimension, ScheduledActionName: aws.String("night"),
	}
	_, err := f.DeleteScheduledAction(t.Context(), remove)
	require.NoError(t, err)
	f.wait(24 * time.Hour)

	assert.Equal(t, []int32{1, 4, 10}, f.sizes())
	_, err = f.DeleteScheduledAction(t.Context(), remove)
	assert.Equal(t, "ObjectNotFoundException", cloud.Code(err))
}

func TestAnUpdateErasesOnlyTheStartAndEndTimes(t *testing.T) {
	f := registered(t)
	in := action("rate(1 hour)", 0, 0)
	in.EndTime, in.Timezone = aws.Time(monday.AddDate(1, 0, 0)), aws.String("Asia/Tokyo")
	require.NoError(t, f.schedule("night", in))

	require.NoError(t, f.schedule("night", aas.PutScheduledActionInput{Schedule: aws.String("rate(1 day)")}))

	out, err := f.DescribeScheduledActions(t.Context(), &aas.DescribeScheduledActionsInput{ServiceNamespace: namespace})
	require.NoError(t, err)
	got := out.ScheduledActions[0]
	assert.Nil(t, got.EndTime)
	assert.Equal(t, []any{in.Timezone, in.ScalableTargetAction}, []any{got.Timezone, got.ScalableTargetAction})
	f.wait(2 * time.Hour)
	assert.EqualValues(t, 4, f.service.DesiredCount, "the earlier schedule is off")
}
