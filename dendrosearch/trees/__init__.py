"""What is stored about a collection's trees and neighbour graph, and how it follows a change."""
