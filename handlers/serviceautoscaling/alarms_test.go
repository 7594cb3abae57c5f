package serviceautoscaling

import (
	"strings"
	"testing"
	"time"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

const queueAlarm = "ecs-capacity/main/web/queue"

func byHand[Out, In any](f *fixture, in *In) {
	_, err := cloud.Do[Out](f.Gateway, cloud.Admin(), in)
	require.NoError(f, err)
	f.sleep(time.Minute)
}

func TestAnAlarmOfAnotherKindIsNeitherOverwrittenNorDeleted(t *testing.T) {
	for kind, put := range map[string]func(*fixture){
		"composite": func(f *fixture) {
			byHand[cloudwatch.PutCompositeAlarmOutput](f, &cloudwatch.PutCompositeAlarmInput{AlarmName: new(queueAlarm), AlarmRule: new("TRUE")})
		},
		"log": func(f *fixture) {
			byHand[cloudwatch.PutLogAlarmOutput](f, &cloudwatch.PutLogAlarmInput{
				AlarmName: new(queueAlarm), ScheduledQueryConfiguration: &cwtypes.ScheduledQueryConfiguration{},
			})
		},
	} {
		f, props := newFixture(t, sim.Options{}), model(t, bounds(1, 4), policies(queue))
		put(f)
		assert.Contains(t, f.invoke(resource.Create, props, nil).Message, "alarm "+queueAlarm+" of service web already exists", kind)
		assert.Zero(t, f.writes())

		f = newFixture(t, sim.Options{})
		f.must(resource.Create, props, nil)
		byHand[cloudwatch.DeleteAlarmsOutput](f, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{queueAlarm}})
		put(f)
		f.must(resource.Delete, props, nil)
		assert.Contains(t, f.Scaling.Snapshot(), "alarm/"+queueAlarm, kind)
	}
}

func tagged(t *testing.T) map[string]any {
	t.Helper()
	return model(t, bounds(1, 4), "Tags: [{Key: team, Value: shop}, {Key: bare}]",
		policies(strings.Replace(queue, "Alarm: {", "Alarm: {Tags: [{Key: team, Value: shop}], ", 1)))
}

func TestChangedTagsAreDriftAndAreRepaired(t *testing.T) {
	f := newFixture(t, sim.Options{})
	f.must(resource.Create, tagged(t), nil)
	require.Equal(t, tagged(t), f.read())

	live := f.live()
	byHand[aas.UntagResourceOutput](f, &aas.UntagResourceInput{ResourceARN: &live.arn, TagKeys: []string{"team"}})
	byHand[cloudwatch.UntagResourceOutput](f, &cloudwatch.UntagResourceInput{ResourceARN: live.alarms["queue"].AlarmArn, TagKeys: []string{"team"}})
	assert.NotEqual(t, tagged(t)["Tags"], f.read()["Tags"])
	assert.NotEqual(t, tagged(t)["Policies"], f.read()["Policies"])

	f.must(resource.Update, tagged(t), tagged(t))
	assert.Equal(t, tagged(t), f.read())
}

func TestRestoreBringsTheTagsBack(t *testing.T) {
	f := newFixture(t, sim.Options{Calm: true})
	f.must(resource.Create, tagged(t), nil)
	m, err := Type.Decode(tagged(t))
	require.NoError(t, err)
	admin := f.admin(m)
	require.NoError(t, admin.deregister(t.Context()))
	require.NoError(t, admin.deleteAlarm(t.Context(), "queue"))

	require.NoError(t, Restore(t.Context(), admin.api, m))
	assert.Equal(t, tagged(t), f.read())
}

func TestAnAlarmCannotActOnInstancesOrGroups(t *testing.T) {
	for _, action := range []string{
		"arn:aws:automate:us-east-1:ec2:terminate",
		"arn:aws:autoscaling:us-east-1:123456789012:scalingPolicy:0a1b:autoScalingGroupName/theirs:policyName/in",
	} {
		policy := strings.Replace(queue, "Alarm: {", `Alarm: {OKActions: ["`+action+`"], `, 1)
		problems := resource.Check(Type, model(t, bounds(1, 4), policies(policy)))
		require.Len(t, problems, 1)
		assert.Contains(t, problems[0].String(), "Policies[0].Alarm.OKActions[0]: must be the ARN of a topic")
	}
}
