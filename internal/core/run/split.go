package run

import (
	"muster/internal/core/plan"
	"muster/internal/core/result"
)

// tasks turns the accepted split into one stage a task, and passes when they all have merged.
func (s *State) tasks(stage *Stage) []Event {
	if len(stage.children) > 0 {
		return accept(stage)
	}
	split := s.lastStage(func(other *Stage) bool { return other.Status == Done && other.Has(result.Split) })
	if split == nil {
		return accept(stage)
	}
	retros := s.hasStage(func(other *Stage) bool { return other.ID == plan.RetroStage })
	stages := plan.TaskStages(stage.Stage, split.latest(result.Split).result().Tasks, func(id string) bool { return s.stages[id] != nil || id == plan.ChangeStage }, retros)

	var criteria []Criterion
	for i, task := range stages {
		if len(task.Needs) == 0 {
			stages[i].Needs = stage.Needs
		}
		if task.Task != nil {
			criteria = s.numberCriteria(criteria, task.ID, task.Task.Criteria)
		}
	}
	return []Event{{Added: &Addition{Parent: stage.ID, Stages: stages, Criteria: criteria}}}
}
