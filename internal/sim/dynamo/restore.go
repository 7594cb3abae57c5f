package dynamo

// Restore puts an item into a table with no call.
func (s *Service) Restore(tableName string, item Item) error {
	t, err := s.table(&tableName)
	if err != nil {
		return err
	}
	k, err := t.keyOf(item)
	if err == nil {
		s.write(t, k, item)
	}
	return err
}
