package scaling

import (
	"strings"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// requireAll follows the Application Auto Scaling User Guide, "Permissions validation for API calls on target
// resources". The code is not that of a denial: awsdocs/aws-auto-scaling-user-guide#3.
func requireAll(c *cloud.Call, actions ...string) error {
	var missing []string
	for _, action := range actions {
		if c.Require(action) != nil {
			missing = append(missing, action)
		}
	}
	if missing != nil {
		return invalid("User is missing the following permissions: %s", strings.Join(missing, ", "))
	}
	return nil
}

func requireECS(c *cloud.Call) error {
	return requireAll(c, "ecs:DescribeServices", "ecs:UpdateService")
}

func requireAlarms(c *cloud.Call) error {
	return requireAll(c, "cloudwatch:PutMetricAlarm", "cloudwatch:DescribeAlarms", "cloudwatch:DeleteAlarms")
}
