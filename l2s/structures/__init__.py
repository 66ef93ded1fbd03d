"""The kinds of output that tasks share: entity spans, dependency trees and labels with costs."""
