package inventory

import "time"

// ScalableTarget is the scaling of an ECS service.
type ScalableTarget struct {
	// ResourceID is service/CLUSTER/SERVICE. The service may no longer exist.
	ResourceID  string    `json:"resourceId"`
	ARN         string    `json:"scalableTargetArn,omitempty"`
	RoleARN     string    `json:"roleArn,omitempty"`
	CreatedAt   time.Time `json:"creationTime,omitzero"`
	MinCapacity int32     `json:"minCapacity"`
	MaxCapacity int32     `json:"maxCapacity"`
	Suspended   struct {
		In        bool `json:"dynamicScalingInSuspended"`
		Out       bool `json:"dynamicScalingOutSuspended"`
		Scheduled bool `json:"scheduledScalingSuspended"`
	} `json:"suspendedState,omitzero"`

	// The rest comes from calls of its own.
	Policies  []ScalingPolicy  `json:"policies,omitempty"`
	Schedules []TargetSchedule `json:"scheduledActions,omitempty"`
	Tags      Tags             `json:"tags,omitempty"`
}

// ScalingPolicy is a policy of a scalable target. Of a predictive one, only the type is kept.
type ScalingPolicy struct {
	Name           string          `json:"policyName"`
	ARN            string          `json:"policyArn"`
	Type           string          `json:"policyType"`
	Alarms         []AlarmRef      `json:"alarms,omitempty"`
	Step           *StepScaling    `json:"stepScalingPolicyConfiguration,omitempty"`
	TargetTracking *TargetTracking `json:"targetTrackingScalingPolicyConfiguration,omitempty"`
}

// AlarmRef names an alarm that runs a policy.
type AlarmRef struct {
	Name string `json:"alarmName"`
}

// StepScaling is the settings of a step policy.
type StepScaling struct {
	AdjustmentType         string `json:"adjustmentType,omitempty"`
	Cooldown               *int32 `json:"cooldown,omitempty"`
	MetricAggregationType  string `json:"metricAggregationType,omitempty"`
	MinAdjustmentMagnitude *int32 `json:"minAdjustmentMagnitude,omitempty"`
	Steps                  []struct {
		LowerBound *float64 `json:"metricIntervalLowerBound,omitempty"`
		UpperBound *float64 `json:"metricIntervalUpperBound,omitempty"`
		Adjustment int32    `json:"scalingAdjustment"`
	} `json:"stepAdjustments,omitempty"`
}

// TargetTracking is the settings of a target-tracking policy.
type TargetTracking struct {
	TargetValue      float64 `json:"targetValue"`
	DisableScaleIn   *bool   `json:"disableScaleIn,omitempty"`
	ScaleInCooldown  *int32  `json:"scaleInCooldown,omitempty"`
	ScaleOutCooldown *int32  `json:"scaleOutCooldown,omitempty"`
	Predefined       *struct {
		Type          string `json:"predefinedMetricType"`
		ResourceLabel string `json:"resourceLabel,omitempty"`
	} `json:"predefinedMetricSpecification,omitempty"`
	Customized *struct {
		Metric
		Statistic string        `json:"statistic,omitempty"`
		Unit      string        `json:"unit,omitempty"`
		Metrics   []MetricQuery `json:"metrics,omitempty"`
	} `json:"customizedMetricSpecification,omitempty"`
}

// Metric names a CloudWatch metric.
type Metric struct {
	Namespace  string      `json:"namespace,omitempty"`
	MetricName string      `json:"metricName,omitempty"`
	Dimensions []NameValue `json:"dimensions,omitempty"`
}

// MetricQuery is a metric, or an expression over others.
type MetricQuery struct {
	ID         string `json:"id"`
	Expression string `json:"expression,omitempty"`
	ReturnData *bool  `json:"returnData,omitempty"`
	Period     int32  `json:"period,omitempty"`
	MetricStat *struct {
		Metric Metric `json:"metric"`
		Stat   string `json:"stat"`
		Period int32  `json:"period,omitempty"`
		Unit   string `json:"unit,omitempty"`
	} `json:"metricStat,omitempty"`
}

// TargetSchedule is a scheduled action of a scalable target.
type TargetSchedule struct {
	Name      string    `json:"scheduledActionName"`
	ARN       string    `json:"scheduledActionArn,omitempty"`
	Schedule  string    `json:"schedule"`
	Timezone  string    `json:"timezone,omitempty"`
	StartTime time.Time `json:"startTime,omitzero"`
	EndTime   time.Time `json:"endTime,omitzero"`
	Action    struct {
		MinCapacity *int32 `json:"minCapacity,omitempty"`
		MaxCapacity *int32 `json:"maxCapacity,omitempty"`
	} `json:"scalableTargetAction,omitzero"`
}

// Alarm is a metric alarm that runs a scaling policy. The policy may no longer exist.
type Alarm struct {
	Name           string `json:"alarmName"`
	State          string `json:"stateValue,omitempty"`
	ActionsEnabled bool   `json:"actionsEnabled"`
	// The actions are ARNs.
	AlarmActions            []string `json:"alarmActions,omitempty"`
	OKActions               []string `json:"okActions,omitempty"`
	InsufficientDataActions []string `json:"insufficientDataActions,omitempty"`
	Metric
	Metrics            []MetricQuery `json:"metrics,omitempty"`
	Statistic          string        `json:"statistic,omitempty"`
	ExtendedStatistic  string        `json:"extendedStatistic,omitempty"`
	Unit               string        `json:"unit,omitempty"`
	Period             int32         `json:"period,omitempty"`
	EvaluationPeriods  int32         `json:"evaluationPeriods,omitempty"`
	DatapointsToAlarm  int32         `json:"datapointsToAlarm,omitempty"`
	ComparisonOperator string        `json:"comparisonOperator,omitempty"`
	Threshold          *float64      `json:"threshold,omitempty"`
	TreatMissingData   string        `json:"treatMissingData,omitempty"`
}
