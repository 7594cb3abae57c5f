package inventory

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// encode returns JSON without spaces. Nothing in an inventory can fail to be encoded.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}

// decode keeps numbers as they are written.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// lineBytes lets a host or a task have one line.
const lineBytes = 800

// layOut breaks up what does not fit in a line. Indenting everything would double the size.
func layOut(out *bytes.Buffer, value []byte, depth int) error {
	if value[0] != '{' && value[0] != '[' || len(value) <= lineBytes && depth > 0 {
		out.Write(value)
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	_, err := decoder.Token()
	for separator := string(value[:1]); err == nil && decoder.More(); separator = "," {
		out.WriteString(separator + "\n" + strings.Repeat(" ", depth+1))
		if value[0] == '{' {
			key, _ := decoder.Token() // Decode fails if this has.
			out.Write(append(encode(key), ": "...))
		}
		var item json.RawMessage
		if err = decoder.Decode(&item); err == nil {
			err = layOut(out, item, depth+1)
		}
	}
	out.WriteString("\n" + strings.Repeat(" ", depth) + string(value[len(value)-1:]))
	return err
}

// savedCluster has, once, the attributes that all of its hosts share. The agent reports dozens.
type savedCluster struct {
	plainCluster
	CommonAttributes map[string]string `json:"commonAttributes,omitempty"`
}

type plainCluster Cluster

// MarshalJSON takes the common attributes out of the hosts.
func (c Cluster) MarshalJSON() ([]byte, error) {
	saved := savedCluster{plainCluster: plainCluster(c)}
	saved.ContainerInstances = slices.Clone(c.ContainerInstances)
	for i, host := range c.ContainerInstances {
		if i == 0 {
			saved.CommonAttributes = maps.Clone(host.Attributes)
		}
		maps.DeleteFunc(saved.CommonAttributes, func(name, value string) bool { own, has := host.Attributes[name]; return !has || own != value })
	}
	for i, host := range c.ContainerInstances {
		own := maps.Clone(host.Attributes)
		maps.DeleteFunc(own, func(name, _ string) bool { _, common := saved.CommonAttributes[name]; return common })
		saved.ContainerInstances[i].Attributes = own
	}
	return encode(saved), nil
}

// UnmarshalJSON gives each host all of its attributes.
func (c *Cluster) UnmarshalJSON(data []byte) error {
	var saved savedCluster
	err := json.Unmarshal(data, &saved)
	*c = Cluster(saved.plainCluster)
	for i, host := range c.ContainerInstances {
		all := map[string]string{}
		maps.Copy(all, saved.CommonAttributes)
		maps.Copy(all, host.Attributes)
		c.ContainerInstances[i].Attributes = all
	}
	return err
}
