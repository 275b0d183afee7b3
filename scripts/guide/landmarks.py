"""Find faces, hands and limbs with MediaPipe, from which the teacher learns features and kinds of skin.

python -m scripts.guide.landmarks WORK
"""

import cv2
import msgspec
import numpy as np
from tqdm import tqdm

from scripts.guide.sources import Picture, command_line, gathered, replacing

MESH_SIDE = 256
NOSE, EARS = 0, [7, 8]
Points = list[list[float]]  # x and y in pixels


class Landmarks(msgspec.Struct):
    faces: list[Points] = []  # MediaPipe's face mesh
    hands: list[Points] = []
    pose: Points = []  # of one person, each point with its visibility


def landmarks_of(picture: Picture) -> Landmarks:
    return msgspec.json.decode(picture.file("landmarks", ".json").read_bytes(), type=Landmarks)


class Finder:
    def __init__(self) -> None:
        from mediapipe import solutions  # only this step needs it installed

        self.detector = solutions.face_detection.FaceDetection(0.4, model_selection=1)
        self.mesh = solutions.face_mesh.FaceMesh(True, refine_landmarks=True)
        self.hands = solutions.hands.Hands(True, max_num_hands=4)
        self.pose = solutions.pose.Pose(True)

    def find(self, rgb: np.ndarray, *, with_pose: bool) -> Landmarks:
        size = np.array(rgb.shape[1::-1])
        found = Landmarks()
        for hand in self.hands.process(rgb).multi_hand_landmarks or []:
            found.hands.append((np.array([(point.x, point.y) for point in hand.landmark]) * size).round(1).tolist())
        heads = []
        for face in self.detector.process(rgb).detections or []:
            box = face.location_data.relative_bounding_box
            heads.append((size * (box.xmin + box.width / 2, box.ymin + box.height / 2), box.width * size[0]))
        if with_pose and (body := self.pose.process(rgb).pose_landmarks):
            pose = np.array([(point.x, point.y, point.visibility) for point in body.landmark]) * (*size, 1)
            found.pose = pose.round(2).tolist()
            heads.append((pose[NOSE, :2], 1.4 * np.ptp(pose[[NOSE, *EARS], :2], axis=0).max()))
        for centre, width in heads or [(size / 2, size.max() / 2)]:  # the detector misses a face that fills the picture
            if not any(np.linalg.norm(np.mean(face, 0) - centre) < width / 2 for face in found.faces):
                found.faces += self._mesh(rgb, centre, max(width, 8))
        return found

    def _mesh(self, rgb: np.ndarray, centre: np.ndarray, width: float) -> list[Points]:
        """On a crop, because the mesh's own detector sees only large faces."""
        side, corner = 2.2 * width, centre - 1.1 * width
        crop = cv2.warpAffine(rgb, np.column_stack([np.eye(2), -corner]) * MESH_SIDE / side, (MESH_SIDE, MESH_SIDE))
        return [
            (np.array([(point.x, point.y) for point in face.landmark]) * side + corner).round(1).tolist()
            for face in self.mesh.process(crop).multi_face_landmarks or []
        ]


def main() -> None:
    finder = Finder()
    for picture in tqdm(gathered(command_line(__doc__).parse_args().work), "landmarks"):
        if not (path := picture.file("landmarks", ".json")).exists():
            found = Landmarks() if picture.entry.no_skin else finder.find(picture.rgb(), with_pose=picture.entry.taught)
            with replacing(path) as draft:
                draft.write_bytes(msgspec.json.encode(found))


if __name__ == "__main__":
    main()
