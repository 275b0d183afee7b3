"""What MediaPipe finds in each frame of a clip, printed as JSON. Run by a Python that has MediaPipe 0.10.14.

python scripts/regions/peer.py faces|meshes|holistic CLIP
"""

import json
import sys
from collections.abc import Iterator

import cv2
import numpy as np
from mediapipe import solutions


def frames(clip: str) -> Iterator[np.ndarray]:
    video = cv2.VideoCapture(clip)
    while (image := video.read()[1]) is not None:
        yield cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def faces(clip: str) -> Iterator[list]:
    """Each face's x, y, width and height."""
    detector = solutions.face_detection.FaceDetection(0.7, model_selection=1)
    for rgb in frames(clip):
        height, width, _ = rgb.shape
        boxes = (face.location_data.relative_bounding_box for face in detector.process(rgb).detections or [])
        yield [(box.xmin * width, box.ymin * height, box.width * width, box.height * height) for box in boxes]


def meshes(clip: str) -> Iterator[list]:
    """The x of each face's centre, then the mean R, G and B inside its mesh."""
    finder = solutions.face_mesh.FaceMesh(max_num_faces=2)
    for rgb in frames(clip):
        found = []
        for face in finder.process(rgb).multi_face_landmarks or []:
            points = np.array([(point.x, point.y) for point in face.landmark]) * rgb.shape[1::-1]
            inside = np.zeros(rgb.shape[:2], np.uint8)
            cv2.fillConvexPoly(inside, cv2.convexHull((16 * points).astype(np.int32)), (255,), shift=4)
            found.append((points[:, 0].mean(), *cv2.mean(rgb, inside)[:3]))
        yield found


def holistic(clip: str) -> Iterator[list]:
    """Whether it has the face, and each hand."""
    finder = solutions.holistic.Holistic()
    for found in map(finder.process, frames(clip)):
        yield [bool(part) for part in (found.face_landmarks, found.left_hand_landmarks, found.right_hand_landmarks)]


if __name__ == "__main__":
    task = {"faces": faces, "meshes": meshes, "holistic": holistic}[sys.argv[1]]
    print(json.dumps(list(task(sys.argv[2]))))
